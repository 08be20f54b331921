"""Exercise kinds. A lesson's checks.py maps each exercise id to one of these.

Imports are lazy, so a lesson loads only the kinds that it uses.
"""

lazy from hadooplab.checks.airflow.called import Called, JobScript
lazy from hadooplab.checks.airflow.dags import DailyDag
lazy from hadooplab.checks.aws.kinds import EMR, S3, AwsCommands, Boto3Function, CloudScene, Trial
lazy from hadooplab.checks.capstone.scripts import CapstoneHive, CapstonePig
lazy from hadooplab.checks.cells import Answer
lazy from hadooplab.checks.flume.agents import FlumeAgent
lazy from hadooplab.checks.flume.flow import Flow, Round
lazy from hadooplab.checks.free_text import FreeText
lazy from hadooplab.checks.hbase.shell import HBaseCommands, HBaseScene
lazy from hadooplab.checks.hbase.sql import (
    HiveOnPhoenix,
    PhoenixDesign,
    PhoenixQuery,
    PhoenixWriter,
    Reads,
)
lazy from hadooplab.checks.hdfs.administration import AdminScene, Quota, Restoring
lazy from hadooplab.checks.hdfs.config import ConfigFile, Settings
lazy from hadooplab.checks.hdfs.own_cluster import OwnCluster
lazy from hadooplab.checks.hive.csv_export import CsvExportScene, csv_line
lazy from hadooplab.checks.hive.functions import HiveFunctionQuery, TransformScript
lazy from hadooplab.checks.hive.layout import LookUpScene, bucket_of
lazy from hadooplab.checks.hive.query import Budget, HiveQuery
lazy from hadooplab.checks.hive.scripts import (
    FRACTION,
    TEXT,
    WHOLE,
    HiveCommands,
    HiveScene,
    HiveScript,
    Wanted,
)
lazy from hadooplab.checks.java.classes import Bug, JavaClass, JavaTest
lazy from hadooplab.checks.java.java_probe import Probe
lazy from hadooplab.checks.java.sequence_files import SequenceFileJob, SequenceFileScene
lazy from hadooplab.checks.kafka.kinds import KafkaCommands, KafkaFunction, KafkaScene
lazy from hadooplab.checks.mapreduce.combiners import Combiner
lazy from hadooplab.checks.mapreduce.jobs import Count, CountedScene, Job
lazy from hadooplab.checks.mapreduce.joins import JoinReducer, LeanJoinMapper
lazy from hadooplab.checks.mapreduce.ordered import OrderedReducer
lazy from hadooplab.checks.mapreduce.rows import RowMapper, SpreadingMapper
lazy from hadooplab.checks.mapreduce.scripts import LeanMapper, Mapper, Reducer, Script, by_key
lazy from hadooplab.checks.mapreduce.tasks import Task
lazy from hadooplab.checks.mysql.kinds import MySqlCommands, MySqlScene, MySqlTable
lazy from hadooplab.checks.pig.latin import PigHelper, PigRelation, PigScript
lazy from hadooplab.checks.python.bug_traps import PytestFile
lazy from hadooplab.checks.python.functions import Function, LazyFunction, Prediction, Variable
lazy from hadooplab.checks.python.inputs import File, Folder, Stream, Typed
lazy from hadooplab.checks.python.programs import Ending, Program, Run
lazy from hadooplab.checks.python.web_functions import WebFunction
lazy from hadooplab.checks.shell.archives import Gzip, TarGz
lazy from hadooplab.checks.shell.commands import Commands, Shell
lazy from hadooplab.checks.shell.downloads import Download, WebScene
lazy from hadooplab.checks.shell.local_scene import LocalScene
lazy from hadooplab.checks.shell.scene import Layout, Scene
lazy from hadooplab.checks.spark.functions import Frame, HdfsFolder, Rdd, SparkFunction
lazy from hadooplab.checks.spark.jobs import SparkJob
lazy from hadooplab.checks.sqoop.imported import Imported
lazy from hadooplab.checks.sqoop.kinds import SqoopCommands, SqoopScene
lazy from hadooplab.checks.streams.parts import Batch, PhoenixSink, SparkModule, StreamScript
lazy from hadooplab.checks.streams.pipeline import AuditedPipeline, Station
lazy from hadooplab.checks.streams.restart import StreamJob
lazy from hadooplab.checks.tables.frames import (
    ChunkedFunction,
    DatabaseFunction,
    FrameFunction,
    LinePlot,
)
lazy from hadooplab.checks.tables.sql import Query
lazy from hadooplab.checks.tables.table import Table, grouped
lazy from hadooplab.checks.verdict import NotYet, block
lazy from hadooplab.checks.workspace import Workspace
lazy from hadooplab.checks.yarn.applications import Aftermath, Application, Killing, OnYarn
lazy from hadooplab.checks.yarn.sharing import Sharing

__all__ = [
    "EMR",
    "FRACTION",
    "S3",
    "TEXT",
    "WHOLE",
    "AdminScene",
    "Aftermath",
    "Answer",
    "Application",
    "AuditedPipeline",
    "AwsCommands",
    "Batch",
    "Boto3Function",
    "Budget",
    "Bug",
    "Called",
    "CapstoneHive",
    "CapstonePig",
    "ChunkedFunction",
    "CloudScene",
    "Combiner",
    "Commands",
    "ConfigFile",
    "Count",
    "CountedScene",
    "CsvExportScene",
    "DailyDag",
    "DatabaseFunction",
    "Download",
    "Ending",
    "File",
    "Flow",
    "FlumeAgent",
    "Folder",
    "Frame",
    "FrameFunction",
    "FreeText",
    "Function",
    "Gzip",
    "HBaseCommands",
    "HBaseScene",
    "HdfsFolder",
    "HiveCommands",
    "HiveFunctionQuery",
    "HiveOnPhoenix",
    "HiveQuery",
    "HiveScene",
    "HiveScript",
    "Imported",
    "JavaClass",
    "JavaTest",
    "Job",
    "JobScript",
    "JoinReducer",
    "KafkaCommands",
    "KafkaFunction",
    "KafkaScene",
    "Killing",
    "Layout",
    "LazyFunction",
    "LeanJoinMapper",
    "LeanMapper",
    "LinePlot",
    "LocalScene",
    "LookUpScene",
    "Mapper",
    "MySqlCommands",
    "MySqlScene",
    "MySqlTable",
    "NotYet",
    "OnYarn",
    "OrderedReducer",
    "OwnCluster",
    "PhoenixDesign",
    "PhoenixQuery",
    "PhoenixSink",
    "PhoenixWriter",
    "PigHelper",
    "PigRelation",
    "PigScript",
    "Prediction",
    "Probe",
    "Program",
    "PytestFile",
    "Query",
    "Quota",
    "Rdd",
    "Reads",
    "Reducer",
    "Restoring",
    "Round",
    "RowMapper",
    "Run",
    "Scene",
    "Script",
    "SequenceFileJob",
    "SequenceFileScene",
    "Settings",
    "Sharing",
    "Shell",
    "SparkFunction",
    "SparkJob",
    "SparkModule",
    "SpreadingMapper",
    "SqoopCommands",
    "SqoopScene",
    "Station",
    "Stream",
    "StreamJob",
    "StreamScript",
    "Table",
    "TarGz",
    "Task",
    "TransformScript",
    "Trial",
    "Typed",
    "Variable",
    "Wanted",
    "WebFunction",
    "WebScene",
    "Workspace",
    "block",
    "bucket_of",
    "by_key",
    "csv_line",
    "grouped",
]
