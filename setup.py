"""The package's only metadata for pip: colcon cannot read a [project] table in pyproject.toml."""

from glob import glob

from setuptools import find_packages, setup

NAME = "mdp_expert_selector"
NODES = ["selector", "expert", "gridworld", "gymnasium", "recorder"]
MESSAGES = "std-msgs std-srvs geometry-msgs sensor-msgs nav-msgs diagnostic-msgs visualization-msgs"
WHEELS_EXIST = (
    "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.15'"
)


def wheels(names: str) -> list[str]:
    """Community builds of ROS packages, for machines without ROS."""
    return [f"ros-{name}; {WHEELS_EXIST}" for name in names.split()]


setup(
    name=NAME,
    version="0.3.0",
    description="A ROS 2 multiplexer that learns which controller should drive, and where",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"], f"{NAME}.analysis": ["*.jinja", "*.css"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*.*")),
        (f"share/{NAME}/config/bases", glob("config/bases/*.yaml")),
        (f"share/{NAME}/config/worlds", glob("config/worlds/*.yaml")),
    ],
    install_requires=[
        *("numpy", "scipy", "PyYAML", "rich", "psutil", "joblib"),
        *("matplotlib", "Pillow", "Jinja2"),
        *("mcap>=1.5", "zstandard", "lz4"),
    ],
    extras_require={
        "demo": wheels(f"rclpy[fastrtps]>=7.1.6,<10 {MESSAGES}"),
        "test-wheels": wheels("test-msgs"),
        "cluster": ["distributed"],
        "gymnasium": ["gymnasium"],
        "examples": ["gymnasium", "ir-sim", "onnxruntime"],
        "test": ["pytest", "pytest-xdist", "hypothesis", "rosbags"],
        "dev": ["ruff", "mypy", "types-PyYAML", "import-linter", "build", "colcon-ros"],
        "benchmark": ["river", "vowpalwabbit", "mabwiser", "markovianbandit-pkg", "numba"],
    },
    entry_points={
        "console_scripts": [
            f"mdp-selector = {NAME}.cli:main",
            *(f"{node}_node = {NAME}.nodes.startup.executables:{node}" for node in NODES),
        ]
    },
)
