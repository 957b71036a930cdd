"""Cut-outs: finding a subject, trimaps, alpha and foreground colour. Arrays in, arrays out."""
