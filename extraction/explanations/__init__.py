"""Why one state gets its action, and how far it is from getting another."""
