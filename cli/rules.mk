# Launches count as one where the capture library would count them as one.
CLI_OBJECTS += $(call objects,capture/preload/readable.c)
