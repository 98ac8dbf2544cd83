from fest_engine.cli import main

main()
