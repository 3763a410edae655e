import { options } from "../check.ts";
import { Context } from "../context.ts";
import { Device } from "../device.ts";
import { connect, type DeviceOptions, deviceOptions } from "../init.ts";
import type { BesideScript } from "../load.ts";

/** @internal */
export function openDevice(besideScript: BesideScript, given: DeviceOptions | undefined): Promise<Device> {
  const connecting = connect(besideScript, options("init", given, deviceOptions));
  return connecting.then(({ bridge, handle }) => new Device(new Context(bridge), handle));
}
