"""Numbers and tables as text, for the terminal, pages, Markdown and LaTeX."""
