from wayside.cli.main import main

main()
