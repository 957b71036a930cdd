"""Comic panels with their flats, drawn by program. Points are complex numbers: x + iy, y down."""
