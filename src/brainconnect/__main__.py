from brainconnect.cli.launch import main

main()
