"""`poker check`: a black-box test of any EASYPOKER server against the original specification."""
