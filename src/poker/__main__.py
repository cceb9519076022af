from poker.cli import main

main(prog_name="poker")
