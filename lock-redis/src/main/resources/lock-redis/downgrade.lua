-- Changes a holder's mode to shared, and grants the lock to the shared waiters that follow it.
local lock, counter = KEYS[1], KEYS[2]
local id = ARGV[1]

--#include primary.lua
--#include tokens.lua
--#include queue.lua

begin_writing(lock)
local queue = Queue.open(lock, counter)
local claim = queue:find_live(id)
if claim and claim.token ~= NONE then
  queue:set(claim, 'mode', 'S')
end
queue:grant_eligible()
queue:save()
return 0
