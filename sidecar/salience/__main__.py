from salience.cli.entry import main

main()
