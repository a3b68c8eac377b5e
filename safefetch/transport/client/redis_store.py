"""Rate limits and cache entries in Redis or Valkey. Every call blocks, briefly, and may raise."""

from typing import cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from safefetch.errors import FetchError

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


class RedisStore:
    def __init__(self, url: str, timeout: float) -> None:
        try:
            self._redis = redis.Redis.from_url(
                url.strip().replace("valkey", "redis", url.strip().startswith("valkey")),
                socket_timeout=timeout,
                socket_connect_timeout=timeout,
                retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
            )
        except ValueError:
            hint = "Write it like redis://host:6379/0, or rediss:// for TLS."
            raise FetchError("invalid_arguments", "The store's URL is not a Redis URL.", hint) from None
        self._book = self._redis.register_script(_BOOK)
        self._put = self._redis.register_script(_PUT)

    def book(self, key: str, limit: int, seconds: float, patience: float) -> float:
        return float(self._book([f"{_PREFIX}rate:{key}"], [limit, seconds, patience]))

    def get(self, key: str) -> bytes | None:
        return cast("bytes | None", self._redis.hget(_CACHE_KEYS[0], key))

    def put(self, key: str, entry: bytes, max_bytes: int) -> None:
        self._put(_CACHE_KEYS, [key, entry, max_bytes, _CACHE_SECONDS])

    def close(self) -> None:
        self._redis.close()
