from aiclean_dagster.cli import main

main()
