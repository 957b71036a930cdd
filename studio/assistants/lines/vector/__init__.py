"""Ink to vectors. Points are complex numbers x + iy, with the first pixel's centre at 0.5 + 0.5i.

A curve is an array of 3n + 1 points: a start, then two handles and an end for each cubic Bézier.
It is closed if it ends where it starts.
"""
