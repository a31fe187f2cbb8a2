"""The Gymnasium environments, single and vectorised."""

from shepherd_env.env.single import ShepherdCollectEnv, ShepherdDriveEnv, ShepherdEnv

__all__ = ["ShepherdCollectEnv", "ShepherdDriveEnv", "ShepherdEnv"]
