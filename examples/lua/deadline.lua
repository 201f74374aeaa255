-- Finds by bisection the lowest GPU clock at which a command meets a deadline. A grid would try
-- every clock; this tries a few.
--
--     joulekit script --sensor sim:tx2 deadline.lua 1.5 gzip -9 -k -f big.txt
local jk = require "joulekit"

local deadline_s = assert(tonumber(arg[1]), "give a deadline in seconds, then a command")
local command = table.move(arg, 2, #arg, 1, {})
local clocks = jk.offered("clock", "gpu")
local rows, found = {}, nil

local low, high = 1, #clocks
while low <= high do
  local middle = (low + high) // 2
  jk.clock("gpu", clocks[middle])
  local result = jk.run(command)
  local row = {
    clock_mhz = clocks[middle] / 1e6,
    time_s = result.duration_s,
    energy_j = result.total.energy_j,
    origin = result.total.origin,
    status = result.total.status,
  }
  rows[#rows + 1] = row
  if row.time_s <= deadline_s then
    found, high = row, middle - 1
  else
    low = middle + 1
  end
end

jk.save("deadline.csv", rows, { "clock_mhz", "time_s", "energy_j", "origin", "status" })
assert(found, "no clock meets the deadline")
print(("%g MHz meets it, in %.2f s and with %.1f J (%s, %s)"):format(
  found.clock_mhz, found.time_s, found.energy_j, found.origin, found.status))
