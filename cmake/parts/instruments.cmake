add_plugin(alsa HEADER alsa/asoundlib.h PACKAGE libasound2-dev LIBRARIES asound)
add_plugin(nettle HEADER nettle/hmac.h PACKAGE nettle-dev LIBRARIES nettle)
