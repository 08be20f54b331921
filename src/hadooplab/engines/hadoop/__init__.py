"""HDFS, YARN and MapReduce."""
