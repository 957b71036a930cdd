"""The targets: cartoons composed from photos by slow means, for the generator to match."""
