from hadooplab.cli.main import main

main()
