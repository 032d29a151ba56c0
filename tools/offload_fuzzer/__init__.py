"""The generator of random regions, and the runs that compare them."""
