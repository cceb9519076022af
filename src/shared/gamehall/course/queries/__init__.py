"""All SQL of a course, and the types of its rows. Each function takes a connection first."""
