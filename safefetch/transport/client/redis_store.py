"""Rate limits and cache entries in Redis or Valkey. Every call blocks, briefly, and may raise."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from safefetch.errors import FetchError

T = TypeVar("T")

_PREFIX = "safefetch:1:"
_CACHE_KEYS = [_PREFIX + "{cache}:entries", _PREFIX + "{cache}:order"]
_CACHE_SECONDS = 7 * 86_400

# The same rule as `Pacer.book`. It uses the Redis server's clock, so replicas need not agree on the time.
_BOOK = """
local limit, seconds, patience = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
while true do
  local oldest = redis.call('LINDEX', KEYS[1], 0)
  if not oldest or oldest + seconds > now then break end
  redis.call('LPOP', KEYS[1])
end
local blocker = redis.call('LINDEX', KEYS[1], -limit)
local wait = blocker and blocker + seconds - now or 0
if wait <= patience then
  redis.call('RPUSH', KEYS[1], string.format('%.6f', now + wait))
  redis.call('EXPIRE', KEYS[1], math.ceil(wait + seconds) + 1)
end
return string.format('%.6f', wait)
"""
# Replaces one entry (an empty one deletes), then drops the oldest until the total fits.
_PUT = """
local function drop(key)
  local size = redis.call('HSTRLEN', KEYS[1], key)
  if size > 0 then redis.call('HINCRBY', KEYS[1], 'bytes', -size) end
  redis.call('HDEL', KEYS[1], key)
  redis.call('ZREM', KEYS[2], key)
end
drop(ARGV[1])
if #ARGV[2] == 0 then return end
local clock = redis.call('TIME')
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HINCRBY', KEYS[1], 'bytes', #ARGV[2])
redis.call('ZADD', KEYS[2], clock[1] + clock[2] / 1e6, ARGV[1])
while tonumber(redis.call('HGET', KEYS[1], 'bytes') or 0) > tonumber(ARGV[3]) do
  local oldest = redis.call('ZRANGE', KEYS[2], 0, 0)[1]
  if oldest then drop(oldest) else redis.call('DEL', KEYS[1]) end
end
redis.call('EXPIRE', KEYS[1], ARGV[4])
redis.call('EXPIRE', KEYS[2], ARGV[4])
"""
# These are our words, because the server's own can repeat a command's arguments, such as the password.
_REFUSALS: tuple[tuple[type[Exception], str, str], ...] = (
    (exceptions.AuthenticationError, "", "its password is wrong or missing"),
    (exceptions.ReadOnlyError, "", "it is a read-only replica"),
    (exceptions.MasterDownError, "", "it is a read-only replica"),
    (exceptions.ClusterDownError, "", "it is a cluster that is down, or has slots that no node serves"),
    (exceptions.RedisClusterException, "", "it is a cluster whose nodes cannot all be reached"),
    (exceptions.OutOfMemoryError, "", "it is out of memory"),
    (exceptions.NoPermissionError, "", f"its user may not run scripts, or use the keys {_PREFIX}*"),
    (exceptions.ResponseError, "readonly", "it is a read-only replica"),
    (exceptions.ResponseError, "unknown command", "scripts, or other commands that we need, are disabled"),
    (exceptions.ResponseError, "cluster mode", "it is a cluster, which has only database 0"),
    (exceptions.ResponseError, "db index", "it has no database of that number"),
    (exceptions.ResponseError, "", "it refuses the commands that we send"),
)


class RedisStore:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = url.strip().replace("valkey", "redis", url.strip().startswith("valkey"))
        self._options: dict[str, Any] = {
            "socket_timeout": timeout,
            "socket_connect_timeout": timeout,
            "retry": Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        }
        try:
            self._server = redis.Redis.from_url(self._url, **self._options)
        except ValueError:
            hint = "Write it like redis://host:6379/0, or rediss:// for TLS."
            raise FetchError("invalid_arguments", "The store's URL is not a Redis URL.", hint) from None
        self._cluster: redis.RedisCluster | None = None
        self._book = self._server.register_script(_BOOK)
        self._put = self._server.register_script(_PUT)

    def book(self, key: str, limit: int, seconds: float, patience: float) -> float:
        keys = [f"{_PREFIX}rate:{key}"]
        return float(self._run(lambda client: self._book(keys, [limit, seconds, patience], client)))

    def get(self, key: str) -> bytes | None:
        return cast("bytes | None", self._run(lambda client: client.hget(_CACHE_KEYS[0], key)))

    def put(self, key: str, entry: bytes, max_bytes: int) -> None:
        self._run(lambda client: self._put(_CACHE_KEYS, [key, entry, max_bytes, _CACHE_SECONDS], client))

    def try_out(self) -> None:
        """Use each kind of command once. No cache entry has this key, and the booking expires by itself."""
        self.book("start-up", 1, 0.001, patience=1)
        self.get("start-up")
        self.put("start-up", b"", 0)

    @staticmethod
    def refusal(error: Exception) -> str | None:
        """Why the server turned a command down. None if it did not answer."""
        said = str(error).lower()
        return next(
            (why for kind, words, why in _REFUSALS if isinstance(error, kind) and words in said), None
        )

    def close(self) -> None:
        self._server.close()
        if self._cluster:
            self._cluster.close()

    def _run(self, command: Callable[[Any], T]) -> T:
        if self._cluster is None:
            try:
                return command(self._server)
            except exceptions.AskError:  # MOVED is one too. The server is a node of a cluster.
                # The URL stays the way in, since every node's address may change.
                self._cluster = redis.RedisCluster.from_url(
                    self._url, dynamic_startup_nodes=False, **self._options
                )
        return command(self._cluster)
