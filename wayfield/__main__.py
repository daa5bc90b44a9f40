from wayfield.cli import main

main(prog_name="wayfield")
