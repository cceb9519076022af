"""The course site as a tool of LTI 1.3: launches, the class list, and grades that go back."""
