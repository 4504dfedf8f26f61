"""The verdict, tables, figures and page of a result. They are drawn from its tables and summary alone."""
