"""Logged trials: a table of `time,id,x,y`, as positions at even steps."""
