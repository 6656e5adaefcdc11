from featsieve.cli.main import main

main(prog_name="featsieve")
