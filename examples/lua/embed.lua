-- For embed.c, which provides render(). Leave out the first line to measure this machine.
joulekit.configure { sensors = { "sim:tx2" } }

for _, width in ipairs { 300, 600 } do
  local result = joulekit.measure(function()
    for _ = 1, 10 do
      joulekit.region("frame", function() render(width) end)
    end
  end)
  local frames = result:region("frame")
  print(("%d pixels wide: %.3f J per frame (%s, %s)"):format(
    width, frames.total.energy_j / frames.count, frames.total.origin, frames.total.status))
end
