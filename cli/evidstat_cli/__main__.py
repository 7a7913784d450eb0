from evidstat_cli.main import main

main()
