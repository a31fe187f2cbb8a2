"""Reading users' tables: text, workbooks and DataFrames."""
