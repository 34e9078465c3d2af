# `make` runs the model on an emulated Cortex-M4, and compares its labels with Python's.
# It needs ensprune, and Debian's gcc-arm-none-eabi and qemu-system-arm.
PYTHON ?= python3
CC := arm-none-eabi-gcc
CFLAGS := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -ffreestanding \
          -std=c99 -Os -fno-asynchronous-unwind-tables -Wall -Wextra -pedantic -Werror

.PHONY: compare
.DELETE_ON_ERROR:

compare: device.txt python.txt
	cmp device.txt python.txt
	@echo "The Cortex-M4 gave Python's labels on $$(wc -l < device.txt) rows."

device.txt: firmware.elf
	timeout 60 qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none \
	    -nic none -chardev file,id=labels,path=$@ -semihosting-config enable=on,chardev=labels \
	    -kernel $<

firmware.elf: main.o classify.o board.ld
	$(CC) $(CFLAGS) -nostdlib -T board.ld main.o classify.o -o $@

main.o: rows.inc
classify.o: digits.h
rows.inc python.txt: digits.h

digits.h: make_model.py
	$(PYTHON) make_model.py
