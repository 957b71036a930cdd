"""Photo to cartoon, after Wang and Yu 2020: arrays in, arrays out."""
