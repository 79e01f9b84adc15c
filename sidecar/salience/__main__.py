from salience.cli.main import main

main()
