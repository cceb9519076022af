"""The course site. One process serves the pages, and another runs the students' programs."""
