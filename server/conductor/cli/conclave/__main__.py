from conductor.cli.conclave import main

main()
