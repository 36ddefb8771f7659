"""Relations in, arrays out. The same code serves training and prediction."""
