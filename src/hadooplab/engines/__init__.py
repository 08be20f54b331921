"""One package for each Apache engine, and the API that drives them."""
