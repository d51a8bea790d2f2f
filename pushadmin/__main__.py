from pushadmin.cli import main

main()
