from brainconnect.cli.main import main

main()
