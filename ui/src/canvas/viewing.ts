/** Which part of the picture is on screen. */
import {
  getViewportForBounds,
  useReactFlow,
  useReactFlowStoreApi,
  useShallow,
  useViewportStore,
} from "@xyflow/react";
import { useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { type Area, areaOf, BOX, boundsOf, grown, type Placed } from "./geometry";
import type { Point } from "./picture";

export const ZOOMS = { minZoom: 0.005, maxZoom: 2 };
const LEGIBLE_ZOOM = 0.5;
const CLOSE_ZOOM = 0.8;
const MARGIN = 32;

interface Screen {
  transform: [x: number, y: number, zoom: number];
  width: number;
  height: number;
}

export const viewOf = ({ transform: [x, y, zoom], width, height }: Screen): Area => ({
  x: -x / zoom,
  y: -y / zoom,
  width: width / zoom,
  height: height / zoom,
});

/** How far a view must move to take an area in. */
const shortfall = (view: Area, { x, y, width, height }: Area) => ({
  x: Math.min(x - view.x, Math.max(0, x + width - view.x - view.width)),
  y: Math.min(y - view.y, Math.max(0, y + height - view.y - view.height)),
});

export const holds = (view: Area, area: Area) =>
  Object.values(shortfall(view, area)).every((by) => !by);

/** The view and a little more, in coarse steps, so that most of a pan renders nothing. */
export function useSurroundings() {
  return useViewportStore(
    useShallow((screen: Screen) => {
      const view = viewOf(screen);
      const step = 2 ** Math.round(Math.log2(128 / screen.transform[2]));
      const [x, y] = [Math.floor(view.x / step) * step, Math.floor(view.y / step) * step];
      const cover = (length: number) => (Math.ceil(length / step) + 1) * step;
      return { x, y, width: cover(view.width), height: cover(view.height) };
    }),
  );
}

export function useCamera(boxes: Placed[], edition: number, selected: Placed | undefined) {
  const flow = useReactFlow();
  const { viewportStore } = useReactFlowStoreApi();
  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  const [isAimed, setAimed] = useState(false);
  const touchedEdition = useRef(-1);

  const whole = () => {
    const { width, height } = viewportStore.getState();
    return getViewportForBounds(boundsOf(boxes), width, height, ZOOMS.minZoom, 1, `${MARGIN}px`);
  };
  const show = (box: Point) => {
    const [view, zoom] = [viewOf(viewportStore.getState()), flow.getZoom()];
    const by = shortfall(view, grown(areaOf(box), MARGIN / 2));
    const isFar = Math.abs(by.x) > view.width / 2 || Math.abs(by.y) > view.height / 2;
    const centre = [box.x + BOX.width / 2, box.y + BOX.height / 2] as const;
    if (zoom < LEGIBLE_ZOOM / 2) void flow.setCenter(...centre, { zoom: CLOSE_ZOOM });
    else if (isFar) void flow.setCenter(...centre, { zoom });
    else if (by.x || by.y)
      void flow.setViewport({ x: -(view.x + by.x) * zoom, y: -(view.y + by.y) * zoom, zoom });
  };
  /** All of it if that can be read, and otherwise where it begins. */
  const aim = useEffectEvent(() => {
    const fitting = whole();
    if (fitting.zoom >= LEGIBLE_ZOOM) return void flow.setViewport(fitting);
    const { y } = boundsOf(boxes);
    const top = boxes.filter((box) => box.y === y).sort((a, b) => a.x - b.x);
    const middle = (top[top.length >> 1]?.x ?? 0) + BOX.width / 2;
    const x = viewportStore.getState().width / 2 - middle * CLOSE_ZOOM;
    void flow.setViewport({ x, y: MARGIN - y * CLOSE_ZOOM, zoom: CLOSE_ZOOM });
  });
  /** A plan brings boxes of its own, such as those that it deletes, which must not be missed. */
  const takeIn = useEffectEvent(() => {
    const fitting = whole();
    if (fitting.zoom >= LEGIBLE_ZOOM && !holds(viewOf(viewportStore.getState()), boundsOf(boxes)))
      void flow.setViewport(fitting);
  });
  const follow = useEffectEvent(() => selected && show(selected));

  const isReady = flow.viewportInitialized;
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions
  useLayoutEffect(() => {
    if (!isReady) return;
    if (touchedEdition.current !== edition) aim();
    setAimed(true);
  }, [isReady, edition, size]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: these are the occasions
  useLayoutEffect(() => void (isAimed && follow()), [isAimed, selected?.name, size]);
  const withState = boxes.filter(({ state }) => state).length;
  useLayoutEffect(() => void (isAimed && withState && takeIn()), [isAimed, withState]);

  return {
    isAimed,
    show,
    fit: () => void flow.setViewport(whole()),
    zoomIn: () => void flow.zoomIn(),
    zoomOut: () => void flow.zoomOut(),
    /** From now on the view is the user's, and stays when the canvas is resized. */
    touch() {
      touchedEdition.current = edition;
    },
  };
}
