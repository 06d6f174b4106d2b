"""The build as a Beam pipeline. Each transform has a file of its name in `steps/`.

The pipeline is linear, with no side inputs or tagged outputs, as that is what every runner gets right. Only small
descriptions of work pass through Beam's shuffles. Pages and rows go from step to step as files in the workspace.
"""

import apache_beam as beam

from boxscribe.pipelines.build.spec import BuildSpec
from boxscribe.pipelines.build.steps.collect_templates import CollectTemplates
from boxscribe.pipelines.build.steps.deduplicate import Deduplicate
from boxscribe.pipelines.build.steps.extract_rows import ExtractRows
from boxscribe.pipelines.build.steps.read_pages import ReadPages
from boxscribe.pipelines.build.steps.write_dataset import WriteDataset


def add_build(pipeline: beam.Pipeline, spec: BuildSpec) -> None:
    (
        pipeline
        | "Read pages" >> ReadPages(spec)
        | "Collect templates" >> CollectTemplates(spec)
        | "Extract and label" >> ExtractRows(spec)
        | "Keep newest revisions" >> Deduplicate(spec)
        | "Write shards" >> WriteDataset(spec)
    )
