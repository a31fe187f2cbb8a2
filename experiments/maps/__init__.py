"""Rules over two inputs, with the others held: which slice to take, and its polygons."""
