from lncscout.cli import main

main()
