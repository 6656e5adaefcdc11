from featsieve.cli.main import run

run()
