"""PDF: pages are read through PDFium, and written here, since Pillow's writer would blur line art."""

POINTS_PER_INCH = 72
