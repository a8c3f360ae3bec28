from pathlib import Path

import jsonschema
import yaml
from helpers import Run, cli

from validator.config import load_settings
from validator.tasks.manual import json_schema


def test_the_starter_config_is_valid_and_never_overwrites(files):
    assert cli("init", *files) == 0
    assert load_settings("validation.yaml")[0].data.target == "default"
    assert Run(*files, "discrimination", config="validation.yaml").verdict == "pass"
    jsonschema.validate(
        {
            key: value
            for key, value in yaml.safe_load(Path("validation.yaml").read_text()).items()
            if value
        },
        json_schema("config"),
    )
    assert cli("init", *files) == 2
