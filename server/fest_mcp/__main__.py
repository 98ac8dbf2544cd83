from fest_mcp import main

main()
