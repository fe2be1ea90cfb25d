from toolc.cli.main import main

main()
