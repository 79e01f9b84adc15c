from salience.hosts.cli.main import main

main()
